cmake_minimum_required(VERSION 3.20)
project(train_grn LANGUAGES CXX)

find_package(echogate REQUIRED)

add_executable(train_grn main.cpp)
target_link_libraries(train_grn PRIVATE echogate::echogate)
