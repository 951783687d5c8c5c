cmake_minimum_required(VERSION 3.16)
project(detect CXX)

find_package(frcnn REQUIRED)
add_executable(detect main.cc)
target_link_libraries(detect frcnn::detector)
