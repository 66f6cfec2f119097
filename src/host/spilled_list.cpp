#include "host/spilled_list.hpp"

namespace tracefab {

std::shared_ptr<TemporaryFile> file_for_spills() {
    static std::weak_ptr<TemporaryFile> in_use;
    std::shared_ptr<TemporaryFile> file = in_use.lock();
    if (!file) {
        in_use = file = std::make_shared<TemporaryFile>(TemporaryFile::Kind::OnDisk);
    }
    return file;
}

}  // namespace tracefab
