# The active memory, which trains the filter, and the frozen memory behind it. Totals count from the track's start.

uint32 active_count       # Samples in the active memory
uint32 active_capacity    # The most that it holds
uint32 frozen_count       # Samples in the frozen memory
uint32 frozen_capacity    # The most that it holds
float32[] active_weights  # The training weight of each active sample
uint64 stored_total       # Samples that entered memory
uint64 rejected_total     # Samples that the gate kept out
uint64 merged_total       # Merges of two samples into one
uint64 frozen_total       # Moves from the active memory to the frozen one
uint64 exchanged_total    # Returns of a frozen sample to the active memory
uint32 train_iterations   # Conjugate-gradient iterations of the latest update
