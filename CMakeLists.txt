cmake_minimum_required(VERSION 3.20)
project(rm_tracker_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
find_package(vision_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/MemoryState.msg
  msg/Reliability.msg
  msg/TrackerStatus.msg
  srv/SetTarget.srv
  DEPENDENCIES builtin_interfaces std_msgs vision_msgs
)

# ament_python_install_package clashes with the generated package of the same name, so the code joins that one.
ament_get_python_install_dir(python_dir)
foreach(layer core stream ros offline)
  install(DIRECTORY ${PROJECT_NAME}/${layer} DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)
endforeach()
# rm-tracker writes bags without ROS, so it carries the definitions.
install(DIRECTORY msg/ tools/vision_msgs/msg/ DESTINATION ${python_dir}/${PROJECT_NAME}/offline/definitions)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)

# PROGRAMS keeps "env python3", so that torch is found in the user's virtual environment.
install(PROGRAMS scripts/tracker_node scripts/rm-tracker DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS examples/follower.py DESTINATION lib/${PROJECT_NAME} RENAME follower)
install(PROGRAMS scripts/rm-tracker DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # With the python3 on the PATH, which is the one that has torch.
  ament_add_pytest_test(node test/ros PYTHON_EXECUTABLE python3 ENV PYTEST_ADDOPTS=test/launch
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TIMEOUT 1200)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
