#include "host/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>

#include "host/folders.hpp"

namespace tracefab {

TemporaryFolder::TemporaryFolder() {
    std::error_code failure;
    std::string name = std::filesystem::temp_directory_path(failure) / "tracefab-test-XXXXXX";
    require_success(failure, "TMPDIR", "used");
    if (mkdtemp(name.data()) == nullptr) {
        require_success({errno, std::generic_category()}, name, "created");
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace tracefab
