exports_files([
    "frcnn-config.cmake",
    "pack.py",
])
