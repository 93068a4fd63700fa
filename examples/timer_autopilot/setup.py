from setuptools import setup

NAME = "timer_autopilot"

setup(
    name=NAME,
    version="0.1.0",
    packages=[NAME],
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", ["launch/fly.launch.py"]),
    ],
    extras_require={"test": ["pytest"]},  # tells colcon to run the tests with pytest
    entry_points={"console_scripts": [f"autopilot = {NAME}.autopilot:main"]},
)
