"""The frames as a user's other nodes need them."""

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TwistStamped
from probe import HOVER, LATCHED, Autopilot, stamp_of, xyzw
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState, Range
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray


def links_in(description):
    urdf = pytest.importorskip("urdf_parser_py.urdf")
    return urdf.URDF.from_xml_string(description.data)


def test_the_world_has_its_given_name_on_every_topic(simulator, probe):
    simulator(world_frame="earth", world="course")
    markers = probe.collect(MarkerArray, "markers", LATCHED)
    velocities, ranges = probe.collect(TwistStamped, "gnss/velocity"), probe.collect(Range, "range")
    odom = Autopilot(probe).tick([0] * 4, 60)
    probe.until(lambda: markers and velocities and ranges)
    assert odom.header.frame_id == velocities[0].header.frame_id == "earth"
    assert {each.header.frame_id for each in markers[0].markers} - {""} == {"earth", "base_link"}
    assert 0 < ranges[0].field_of_view < 0.1


def test_static_tf_places_every_link_and_leaves_the_body_to_the_user(simulator, probe):
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    simulator(publish_tf="static")
    fixed = probe.collect(tf, "/tf_static", LATCHED)
    models = probe.collect(String, "robot_description", LATCHED)
    Autopilot(probe).tick([0] * 4, 2)
    probe.until(lambda: fixed and models)
    joints = {(joint.parent, joint.child) for joint in links_in(models[0]).joints}
    assert {(each.header.frame_id, each.child_frame_id) for each in fixed[-1].transforms} == joints
    assert not probe.node.count_publishers("/tf")


def test_the_propellers_turn_in_tf_as_the_urdf_and_the_joint_states_say(simulator, probe):
    tf = pytest.importorskip("tf2_msgs.msg").TFMessage
    simulator()
    moving, rotors = probe.collect(tf, "/tf"), probe.collect(JointState, "rotors/state")
    models = probe.collect(String, "robot_description", LATCHED)
    probe.until(lambda: models)
    now = stamp_of(Autopilot(probe).tick([HOVER / 2] * 4, 10))
    probe.until(lambda: stamp_of(moving[-1].transforms[0]) == now == stamp_of(rotors[-1]))
    turns = {each.child_frame_id: each.transform.rotation for each in moving[-1].transforms}
    for name, angle in zip(rotors[-1].name, rotors[-1].position, strict=True):
        joint = links_in(models[0]).joint_map[name]
        expected = Rotation.from_rotvec([angle * part for part in joint.axis])
        assert angle and Rotation.from_quat(xyzw(turns[joint.child])).approx_equal(expected)
