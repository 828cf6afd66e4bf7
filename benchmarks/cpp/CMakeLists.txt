cmake_minimum_required(VERSION 3.21...4.0)
project(echogate_benchmark LANGUAGES CXX)

add_subdirectory(../.. echogate)

add_executable(benchmark main.cpp)
target_link_libraries(benchmark PRIVATE echogate::echogate)
