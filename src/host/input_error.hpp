#pragma once

#include <stdexcept>
#include <string>

namespace tracefab {

/// Something that the user can put right: a bad file, flag or folder. It ends the program with exit status 2.
class InputError : public std::runtime_error {
public:
    /// `place` is a file with a line or byte offset where there is one, or a flag. `cause` also says what to do.
    InputError(const std::string& place, const std::string& cause);
};

}  // namespace tracefab
