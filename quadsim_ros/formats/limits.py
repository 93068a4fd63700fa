"""How much a file or a flight may hold. docs/files.md lists every one of these."""

MIB = 2**20

# Files
MAX_DOCUMENT_BYTES = 32 * MIB  # YAML, plans and Python
MAX_DEPTH = 32
MAX_VALUES = 500_000  # an alias counts as all that it stands for
MAX_EXTENDS = 32
MAX_XML_DEPTH = 64
MAX_XML_ELEMENTS = 1_000_000  # in one SDF or URDF
MAX_INCLUDE_DEPTH = 16  # of models within models
MAX_SDF_PARTS = 250_000  # the elements in models and links, counted each time they are included
MAX_TABLE_BYTES = 512 * MIB
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 100_000
MAX_CELLS = 100_000_000

# Meshes and textures. An instance in a mesh's scene counts as all that it stands for.
MAX_MESH_BYTES = 512 * MIB
MAX_TRIANGLES = 5_000_000
MAX_WORLD_TRIANGLES = 10_000_000  # a file counts once, however many obstacles use it
MAX_MESH_NODES = 100_000
MAX_MESH_DEPTH = 100
MAX_TEXTURE_BYTES = 256 * MIB
MAX_TEXTURE_PIXELS = 8192 * 8192
MAX_WORLD_PIXELS = 400_000_000

# Vehicles. The first three size the kernels' records.
MAX_ROTORS = 32
MAX_FEET = 16
MAX_CURVE_POINTS = 32
MAX_IMAGE_WIDTH, MAX_IMAGE_HEIGHT = 3840, 2160
MAX_LIDAR_RINGS, MAX_LIDAR_POINTS = 1024, 1_000_000  # in a sweep

# Worlds and missions
MAX_OBSTACLES = 10_000
MAX_CHANGES = 10_000
MAX_STEPS = 20_000  # with repeats written out, and each waypoint counted
MAX_RANGE = 1e5  # m
MAX_TRAJECTORY_DURATION = 4 * 3600.0  # s

# Runs
MAX_VEHICLES = 100
MAX_FLIGHTS = 1_000_000

# In Hz
MAX_STEP_RATE = 1e5  # of ticks, and of the integrator
MAX_RATE = 1e3  # of setpoints, telemetry and the slower sensors
MAX_CAMERA_RATE = 250.0
MAX_GNSS_RATE = 50.0
