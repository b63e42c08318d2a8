<?xml version="1.0" encoding="UTF-8"?>
<!--
  For compressed video over a link that loses packets. Give this file to the processes on both machines,
  in the same way as fastdds.xml, and set the node's image_qos to reliable.

  Stock Fast DDS sends a frame as one datagram, so one lost packet loses all of it, and it is slow to
  notice. Here each packet is resent on its own, at once.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>one_packet</transport_id>
      <type>UDPv4</type>
      <maxMessageSize>1400</maxMessageSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="radio" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>one_packet</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <data_writer profile_name="quick_to_resend" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>20000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
