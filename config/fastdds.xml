<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes use this unless you have a profile of your own; see docs/faults.md. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="quadsim" is_default_profile="true">
      <rtps>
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
  </profiles>
</dds>
