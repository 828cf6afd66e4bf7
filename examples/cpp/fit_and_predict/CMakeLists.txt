cmake_minimum_required(VERSION 3.21)
project(fit_and_predict LANGUAGES CXX)

find_package(echogate REQUIRED)

add_executable(fit_and_predict main.cpp)
target_link_libraries(fit_and_predict PRIVATE echogate::echogate)
