# What the tracker knows after one frame. Also sent when the track changes between frames, as on a stall.

uint8 IDLE=0      # No target
uint8 TRACKING=1  # The box is on the target
uint8 COASTING=2  # Not seen with confidence just now: the box is a guess
uint8 LOST=3      # Not seen for longer than lost_timeout: searching

uint8 REASON_NONE=0            # Tracking, or never given a target
uint8 REASON_LOW_CONFIDENCE=1  # Nothing here looks enough like the target
uint8 REASON_OUT_OF_VIEW=2     # The target left the image
uint8 REASON_NO_IMAGES=3       # No usable frame came for stall_timeout
uint8 REASON_CLEARED=4         # The target was cleared
uint8 REASON_GAVE_UP=5         # Lost for longer than give_up_timeout
uint8 REASON_TIME_JUMP=6       # The stamps went back
uint8 REASON_IMAGE_CHANGED=7   # The image changed its shape
uint8 REASON_ERROR=8           # The tracker failed: see /diagnostics
uint8 REASON_CATCHING_UP=9     # Working from a past frame to the present

std_msgs/Header header         # The image's
string id                      # The track's name, which lasts through loss and re-acquisition
uint8 state                    # Whether to act on the box
uint8 reason                   # Why the state is not TRACKING
vision_msgs/BoundingBox2D box  # The best estimate, in pixels from the image's top-left corner
float32 confidence             # The chance that the box is on the target, 0..1, as in Detection2D
uint32 image_width             # Pixels
uint32 image_height            # Pixels
float32 latency                # Seconds from the frame's arrival to this message
uint64 dropped_frames_total    # Frames received but not tracked since configuration: overtaken, late or broken
Reliability reliability        # The gate's verdict on this frame's sample
MemoryState memory             # What the tracker remembers of the target
