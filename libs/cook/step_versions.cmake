# Generates built_versions(): for each step, a hash of its source files and of the versions of the libraries that decide
# cooked bytes. This file is included once to set that up, and run as a script whenever one of those files changes.
if(CMAKE_SCRIPT_MODE_FILE)
    include(${INPUT})
    foreach(step model mesh clip texture scene state)
        set(contents ${libraries})
        foreach(file IN LISTS ${step}_files)
            file(SHA256 ${file} hash)
            string(APPEND contents ${hash})
        endforeach()
        string(SHA256 hash "${contents}")
        string(SUBSTRING ${hash} 0 16 hash)
        string(APPEND fields ".${step} = 0x${hash}, ")
    endforeach()
    file(WRITE ${OUTPUT} "#include \"versions.hpp\"\n"
                         "galley::cook::Versions galley::cook::built_versions() { return {${fields}}; }\n")
    return()
endif()

function(module_files result)
    foreach(module IN LISTS ARGN)
        set(root ${PROJECT_SOURCE_DIR}/libs/${module})
        file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/include/*.hpp ${root}/src/*.?pp ${root}/schemas/*.fbs
                                                  ${root}/assimp_worker/*.?pp)
        list(APPEND all ${files})
    endforeach()
    set(${result} ${all} PARENT_SCOPE)
endfunction()

module_files(model_files core format ktx interchange geometry animation cook)
module_files(mesh_files core format geometry)
module_files(clip_files core format animation)
module_files(texture_files core ktx texture)
module_files(image_files interchange)
list(FILTER image_files INCLUDE REGEX "/interchange/(src/image/|image_[a-z]+.hpp$)")
list(APPEND texture_files ${image_files})
module_files(scene_files core format scene cook)
set(state_files ${CMAKE_CURRENT_SOURCE_DIR}/src/state.hpp ${CMAKE_CURRENT_SOURCE_DIR}/src/archive.hpp
                ${CMAKE_CURRENT_SOURCE_DIR}/src/stamp.hpp)

find_package(PkgConfig REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
set(libraries ${meshoptimizer_VERSION})
foreach(library assimp draco flatbuffers libjpeg libwebp libzstd OpenEXR)
    pkg_get_variable(folder ${library} pcfiledir)
    if(folder)
        file(STRINGS ${folder}/${library}.pc version REGEX "^Version:")
        list(APPEND libraries ${version})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${library}.pc)
    endif()
endforeach()

set(input ${CMAKE_CURRENT_BINARY_DIR}/step_files.cmake)
set(output ${CMAKE_CURRENT_BINARY_DIR}/versions.cpp)
set(lists "")
foreach(name libraries model_files mesh_files clip_files texture_files scene_files state_files)
    string(APPEND lists "set(${name} [[${${name}}]])\n")
endforeach()
file(GENERATE OUTPUT ${input} CONTENT "${lists}")
add_custom_command(OUTPUT ${output}
                   COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -P ${CMAKE_CURRENT_LIST_FILE}
                   DEPENDS ${input} ${CMAKE_CURRENT_LIST_FILE} ${model_files} ${texture_files} ${scene_files}
                   COMMENT "Hashing the cook's steps")
target_sources(galley_cook PRIVATE ${output})
