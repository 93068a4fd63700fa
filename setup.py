import runpy
import sys
from pathlib import Path

from setuptools import find_packages, setup

NAME = "quadsim_ros"
HERE = Path(__file__).resolve().parent
BRIDGES = ("px4", "ardupilot", "betaflight")
LEFTOVERS = (".*", "__pycache__", "*.egg-info", "build", "install", "log")


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    files = sorted(path.name for path in (HERE / folder).glob(pattern) if path.is_file())
    return f"share/{NAME}/{folder}", [f"{folder}/{file}" for file in files]


def shared_tree(folder: str) -> list[tuple[str, list[str]]]:
    """Every folder below it too, but for what running or building an example leaves there."""
    entries = [shared(folder, "[!.]*")]
    for path in sorted((HERE / folder).iterdir()):
        if path.is_dir() and not any(map(path.match, LEFTOVERS)):
            entries += shared_tree(f"{folder}/{path.name}")
    return entries


def node_programs() -> list[str]:
    """For `ros2 run`. From a wheel they would land on the PATH, where `px4` is PX4 itself."""
    if {"bdist_wheel", "dist_info", "editable_wheel"}.intersection(sys.argv):
        return []
    nodes = ("simulator", "controller", "mission", "estimator", "pilot", "recorder", "deck")
    return [f"{node} = {NAME}.nodes.main:{node}" for node in (*nodes, *BRIDGES)]


def ros_wheels(prefix: str, rclpy: str, rmw: str, rosgraph: str, common: str) -> list[str]:
    """Community builds of a ROS 2 distribution, by version. They exist for these platforms only."""
    where = "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.14'"
    kinds = ("diagnostic", "geometry", "nav", "sensor", "std", "trajectory", "visualization")
    pins = {"rclpy": rclpy, "rmw-fastrtps-cpp": rmw, "rosgraph-msgs": rosgraph, "std-srvs": common}
    pins |= {f"{kind}-msgs": common for kind in kinds}
    return [f"{prefix}-{name}=={version}; {where}" for name, version in pins.items()]


KILTED = ros_wheels("ros", rclpy="9.1.2", rmw="9.3.3", rosgraph="2.3.0", common="5.5.1")
JAZZY = ros_wheels("ros-jazzy", rclpy="7.1.6", rmw="8.4.3", rosgraph="2.0.3", common="5.3.6")
LIBRARIES = ["numpy>=1.21.5", "scipy>=1.8", "pymap3d", "PyYAML", "rich", "transforms3d"]
LIBRARIES += ["beautifulsoup4>=4.10"]  # for its UnicodeDammit, which decodes users' files
LIBRARIES += ["pillow>=9"]  # for textures, which a preset world has
EXTRAS = runpy.run_path(str(HERE / NAME / "extras.py"))["REQUIREMENTS"]
NUMBA = EXTRAS.pop("numba")  # optional beside apt only: pip always brings it
ALL = [requirement for group in EXTRAS.values() for requirement in group]
OPENCV = "opencv-python-headless"
ROTORPY = "rotorpy==3.0.0"
CRAZYFLOW = "crazyflow==0.4.0; python_version >= '3.11'"  # it brings MuJoCo
TEST = [
    "pytest>=8.4",
    "pytest-timeout",
    "pytest-xdist>=3.8",
    "hypothesis",
    "psutil",
    "build",
    "setuptools",
    "wheel",
    "evo",
    "playwright",
    "urdf-parser-py",
    OPENCV,
    "nbclient",
    "ipykernel",
    "foundation-policy==1.0.2",
    ROTORPY,
]
EMBREE = "embreex>=4.4; platform_machine == 'x86_64'"
BENCH = ["playwright", "psutil", "kiss-icp>=1.2", OPENCV, EMBREE, ROTORPY, CRAZYFLOW]
LINT = ["ruff==0.17.8", "mypy==2.5.0", "import-linter==2.18", "types-PyYAML"]

setup(
    name=NAME,
    version="0.1.0",
    description="A deterministic, faster than real time multirotor simulator for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "analysis/page.css", "analysis/page.js", "deck/*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "quadsim.*"),
        shared("config", "betaflight.cli"),
        shared("config", "fastdds*.xml"),
        shared("config/vehicles", "*.yaml"),
        shared("config/worlds", "*.yaml"),
        shared("config/worlds/indoor", "*.png"),
        shared("config/missions", "*.yaml"),
        shared("config/sweeps", "*.yaml"),
        shared("config/joysticks", "*.yaml"),
        *shared_tree("examples"),
    ],
    install_requires=[*LIBRARIES, *NUMBA],
    extras_require={
        "ros": KILTED,
        "ros-jazzy": JAZZY,
        **EXTRAS,
        # Not `ros` or `ros-jazzy`: the wheels must never be installed over a sourced ROS 2.
        "all": ALL,
        "dev": ALL + TEST + LINT,
        "bench": [*EXTRAS["bags"], *EXTRAS["deck"], *EXTRAS["meshes"], *BENCH],
        "test": ["pytest"],
    },
    entry_points={
        "console_scripts": [f"quadsim = {NAME}.cli.main:main", *node_programs()],
        "launch.frontend.launch_extension": [f"{NAME} = {NAME}.actions"],
    },
)
