"""Takes bags apart and writes others, with rosbags alone. A message is (topic, type, ns, bytes)."""

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)


def messages_of(path):
    with AnyReader([path]) as reader:
        return [(c.topic, c.msgtype, logged, bytes(data)) for c, logged, data in reader.messages()]


def decoded_topics(path):
    """Each topic's messages as (ns, message), by the bag's own definitions."""
    topics = {}
    with AnyReader([path]) as reader:
        for connection, logged, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            topics.setdefault(connection.topic, []).append((logged, message))
    return topics


def write_bag(path, messages, store=STORE):
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for topic, kind, logged, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], logged, data)
    return path


def text_message(text):
    kind = "std_msgs/msg/String"
    return bytes(STORE.serialize_cdr(STORE.types[kind](text), kind))
