# The programs hold code of these Debian packages, so their notices go with them. The arguments are
# those of `install`.
function(spirula_install_notices)
  foreach(package llvm-22-dev libfmt-dev nlohmann-json3-dev libpng-dev zlib1g-dev libzstd-dev libc6-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} ${ARGN} RENAME ${package} OPTIONAL)
  endforeach()
endfunction()
