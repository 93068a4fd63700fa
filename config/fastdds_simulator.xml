<?xml version="1.0" encoding="UTF-8"?>
<!-- As fastdds.xml, with shared memory that holds a whole cloud or image; see docs/faults.md. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>8388608</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="quadsim" is_default_profile="true">
      <rtps>
        <userTransports><transport_id>large_shared_memory</transport_id></userTransports>
        <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
        <propertiesPolicy>
          <properties>
            <property>
              <name>fastdds.type_propagation</name>
              <value>disabled</value>
            </property>
          </properties>
        </propertiesPolicy>
      </rtps>
    </participant>
    <data_writer profile_name="quadsim_writer" is_default_profile="true">
      <topic>
        <!-- Spare buffers for all that one datagram can resend, each made when first needed. -->
        <resourceLimitsQos>
          <allocated_samples>0</allocated_samples>
          <extra_samples>2048</extra_samples>
        </resourceLimitsQos>
      </topic>
      <qos>
        <!-- How long a service's reply waits for its caller to be discovered; by default 0.1 s. -->
        <reliability>
          <kind>RELIABLE</kind>
          <max_blocking_time><sec>4</sec></max_blocking_time>
        </reliability>
      </qos>
    </data_writer>
  </profiles>
</dds>
