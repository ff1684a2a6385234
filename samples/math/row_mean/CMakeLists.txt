add_all_modules_sources(OPTYPE row_mean ACLNNTYPE aclnn)
