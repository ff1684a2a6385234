add_all_modules_sources(OPTYPE soft_clip ACLNNTYPE aclnn)
