def is_bag(path):
    return False


class Bag: ...
