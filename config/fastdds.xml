<?xml version="1.0" encoding="UTF-8"?>
<!--
  Shared memory large enough for camera frames. Fast DDS's own segment is smaller than one VGA image,
  and it belongs to the sender, so give this file to the CAMERA's process:

    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml   # Humble and Jazzy
    export FASTDDS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml    # Kilted and later

  Each process takes its whole segment from /dev/shm, which Docker limits to 64 MiB by default.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>camera_shm</transport_id>
      <type>SHM</type>
      <!-- 8 MiB holds a 1080p colour frame. Raise it to 33554432 for 4K. -->
      <segment_size>8388608</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="camera_frames" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>camera_shm</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
