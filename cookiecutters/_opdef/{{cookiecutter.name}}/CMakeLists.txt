{{ op.cmake_call }}
