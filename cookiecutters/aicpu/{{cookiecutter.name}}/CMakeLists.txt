{{ op.cmake_call|replace("ACLNNTYPE aclnn)", "ACLNNTYPE aclnn_exclude)") }}
