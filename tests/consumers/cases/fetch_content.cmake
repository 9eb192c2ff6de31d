# The repository is made from the work tree, so that uncommitted changes are tested too.
foreach(part IN ITEMS CMakeLists.txt cmake codegen generated include)
  file(COPY "${SOURCE}/${part}" DESTINATION "${scratch}/repository")
endforeach()
set(git "${GIT}" -C repository -c user.name=test -c user.email=test@localhost)
run(${git} init --initial-branch=main)
run(${git} add .)
run(${git} commit --no-gpg-sign --message qlane)

run(${configure_project} -DWAY=fetch_content "-DFROM=file://${scratch}/repository" ${dependencies})
check_project()
