# Every parameter, at its default. Copy this file, change what you need, and pass it as params_file.
# docs/node.md has the ranges, and says which can change while the node runs.
/**:
  ros__parameters:
    autostart: true           # false leaves configure and activate to a lifecycle manager

    # The tracker
    preset: follow            # or paper, precise (needs a GPU to keep up), handcrafted (needs no weights)
    device: auto              # or cpu, cuda, cuda:N
    threads: 0                # the most CPU threads to use; 0 is two
    weights: ""               # a safetensors file or a Hugging Face name; empty is the preset's own
    gate: true                # false lets every sample into memory
    frozen_memory: true       # false forgets the samples that leave the active memory

    # The camera
    image_transport: raw      # or compressed, which subscribes to <image>/compressed
    image_qos: auto           # or best_effort, or reliable, which goes with fastdds_radio.xml
    history_seconds: 2.0      # raise both for an operator whose video is older than this
    history_megabytes: 112    # 0.6 s of raw 1080p at 30 Hz

    # Choosing the target, besides ~/set_target
    initial_box: ""           # x,y,w,h on the first frame, such as 280,160,80,160
    enable_clicks: false      # a stray click would retarget a moving robot
    start_class: ""           # start once on the detector's best box of this class, such as person
    start_score: 0.5          # raise it to wait for a surer detection

    # Losing it, in seconds
    lost_timeout: 1.0         # raise it to coast through longer occlusions
    give_up_timeout: 30.0     # 0 searches for ever, so the robot may set off an hour later
    stall_timeout: 1.0        # raise it for a camera slower than 2 Hz
    max_frame_age: 0.5        # raise it if the tracker is slow and an old detection is better than none

    # Bearing, pose and overlay
    rectified: false          # true if the image is image_rect
    target_height: 0.0        # metres; gives a pose without depth
    tf_frame: ""              # such as target
    overlay_rate: 10.0        # images a second
