# The gate's verdict on one frame's sample, with the symbols of Ge et al. (2021).

float32 weight              # V, the reliability weight: 0 keeps the sample out of memory
float32 distance_weight     # V1, the part of V that comes from the distance
float32 confidence_weight   # V2, the part of V that comes from the peak
float32 distance            # d, from the sample to the memory
float32 distance_threshold  # r, the adaptive limit on d
float32 peak                # t, the height of the filter's response
float32 mean_peak           # The mean of the peaks so far, against which t is judged
bool stored                 # Whether the sample entered memory: differs from V early in a track and while hidden
