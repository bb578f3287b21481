from tests.wires import bench  # noqa: F401  (a fixture)
