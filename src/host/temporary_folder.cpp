#include "host/temporary_folder.hpp"

#include <cstdlib>

#include "host/folders.hpp"

namespace tracefab {

TemporaryFolder::TemporaryFolder() {
    std::error_code failure;
    std::string name = std::filesystem::temp_directory_path(failure) / "tracefab-test-XXXXXX";
    require_success(failure, "TMPDIR", "used");
    require_call(mkdtemp(name.data()) != nullptr, name, "created");
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace tracefab
