# Copies tracefab/simulator.hpp from the folder FROM to the folder TO, with the headers that it needs. Those go under
# tracefab/simulator/, so that names such as config/ stay off users' include paths.
cmake_minimum_required(VERSION 3.22)

function(copy_header header target)
    file(READ ${FROM}/${header} text)
    string(REGEX MATCHALL "#include \"[^\"]+" lines "${text}")
    list(FILTER lines EXCLUDE REGEX "\"tracefab/")
    list(TRANSFORM lines REPLACE "#include \"" "")
    foreach(other IN LISTS lines)
        string(REPLACE "#include \"${other}" "#include \"tracefab/simulator/${other}" text "${text}")
    endforeach()
    file(WRITE ${TO}/${target} "${text}")
    foreach(other IN LISTS lines)
        if(NOT EXISTS ${TO}/tracefab/simulator/${other})
            copy_header(${other} tracefab/simulator/${other})
        endif()
    endforeach()
endfunction()

file(REMOVE_RECURSE ${TO})
copy_header(tracefab/simulator.hpp tracefab/simulator.hpp)
