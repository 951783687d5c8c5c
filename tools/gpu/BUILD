exports_files(["check.sh"])
