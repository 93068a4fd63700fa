from pathlib import Path

from setuptools import find_packages, setup

NAME = "quadsim_ros"
HERE = Path(__file__).resolve().parent


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    files = sorted(path.name for path in (HERE / folder).glob(pattern))
    return f"share/{NAME}/{folder}", [f"{folder}/{file}" for file in files]


# Community builds of ROS 2 Kilted. They exist for these platforms only.
WHEELS = "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.14'"
ROS = [
    "ros-rclpy==9.1.2",
    "ros-rmw-fastrtps-cpp==9.3.3",
    "ros-diagnostic-msgs==5.5.1",
    "ros-geometry-msgs==5.5.1",
    "ros-nav-msgs==5.5.1",
    "ros-rosgraph-msgs==2.3.0",
    "ros-sensor-msgs==5.5.1",
    "ros-std-msgs==5.5.1",
    "ros-std-srvs==5.5.1",
    "ros-trajectory-msgs==5.5.1",
    "ros-visualization-msgs==5.5.1",
]
BAGS = ["rosbags>=0.11,<0.12", "plotly>=6"]
DECK = ["viser>=1.1,<1.2"]
PX4 = ["pymavlink>=2.4.41,<2.5"]
CLUSTER = ["distributed>=2024.8"]
ROTORPY = "rotorpy==3.0.0"
CRAZYFLOW = "crazyflow==0.4.0; python_version >= '3.11'"  # it brings MuJoCo
TEST = [
    "pytest",
    "pytest-timeout",
    "pytest-xdist",
    "hypothesis",
    "psutil",
    "mcap",
    "evo",
    "playwright",
    ROTORPY,
]
LINT = ["ruff==0.17.8", "mypy==2.5.0", "import-linter==2.18", "types-PyYAML"]

setup(
    name=NAME,
    version="0.1.0",
    description="A deterministic, faster than real time multirotor simulator for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "analysis/page.css", "analysis/page.js", "deck/keys.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "quadsim.*"),
        shared("config", "betaflight.cli"),
        shared("config/vehicles", "*.yaml"),
        shared("config/worlds", "*.yaml"),
        shared("config/missions", "*.yaml"),
        shared("config/sweeps", "*.yaml"),
        shared("config/joysticks", "*.yaml"),
        shared("examples", "*.py"),
    ],
    install_requires=["numpy>=1.26", "numba>=0.59", "scipy", "pymap3d", "PyYAML", "rich"],
    extras_require={
        "ros": [f"{pin}; {WHEELS}" for pin in ROS],
        "bags": BAGS,
        "deck": DECK,
        "px4": PX4,
        "cluster": CLUSTER,
        # Not `ros`: the wheels must never be installed over a sourced ROS 2.
        "all": BAGS + DECK + PX4 + CLUSTER,
        "dev": BAGS + DECK + PX4 + CLUSTER + TEST + LINT,
        "bench": [*BAGS, *DECK, "playwright", "psutil", ROTORPY, CRAZYFLOW],
        "test": ["pytest"],
    },
    entry_points={
        "console_scripts": [
            f"quadsim = {NAME}.cli.main:main",
            *(
                f"{node} = {NAME}.nodes.main:{node}"
                for node in (
                    "simulator",
                    "controller",
                    "mission",
                    "estimator",
                    "pilot",
                    "betaflight",
                    "recorder",
                    "px4",
                    "ardupilot",
                    "deck",
                )
            ),
        ]
    },
)
