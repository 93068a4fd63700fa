<?xml version="1.0" encoding="UTF-8"?>
<!-- For nodes that take images: shared memory that outlasts a short freeze; see docs/faults.md. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>patient_shared_memory</transport_id>
        <type>SHM</type>
        <healthy_check_timeout_ms>10000</healthy_check_timeout_ms>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="quadsim" is_default_profile="true">
      <rtps>
        <userTransports><transport_id>patient_shared_memory</transport_id></userTransports>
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
