cmake_minimum_required(VERSION 3.21)
project(stream_from_python LANGUAGES CXX)

find_package(echogate REQUIRED)

add_executable(stream_from_python main.cpp)
target_link_libraries(stream_from_python PRIVATE echogate::echogate)
