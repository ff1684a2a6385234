add_all_modules_sources(OPTYPE take_rows ACLNNTYPE aclnn)
