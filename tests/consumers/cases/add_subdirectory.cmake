run(${configure_project} -DWAY=add_subdirectory "-DFROM=${SOURCE}" ${dependencies})
check_project()
