# find_package(frcnn) defines frcnn::detector.

if(NOT TARGET frcnn::detector)
  get_filename_component(_frcnn_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(frcnn::detector SHARED IMPORTED)
  set_target_properties(frcnn::detector PROPERTIES
    IMPORTED_LOCATION "${_frcnn_root}/lib/libfrcnn.so"
    IMPORTED_SONAME libfrcnn.so
    INTERFACE_INCLUDE_DIRECTORIES "${_frcnn_root}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    # The library may need a newer C++ runtime than the program's compiler has.
    INTERFACE_LINK_LIBRARIES "${_frcnn_root}/lib/libstdc++.so.6")
  unset(_frcnn_root)
endif()
