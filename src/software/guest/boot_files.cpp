#include "software/guest/boot_files.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "files/elf/elf.hpp"
#include "host/lists.hpp"
#include "software/guest/cpio.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

/// Linux takes - and _ for the same. Empty if the file is no module.
std::string module_name(const fs::path& file) {
    std::string name = file.filename();
    const std::size_t suffix = name.rfind(".ko");
    const std::set<std::string> suffixes{".ko", ".ko.xz", ".ko.gz", ".ko.zst"};
    name.resize(suffix != std::string::npos && suffixes.contains(name.substr(suffix)) ? suffix : 0);
    std::ranges::replace(name, '_', '-');
    return name;
}

void require(bool holds, const fs::path& path, const std::string& fault) {
    if (!holds) {
        throw InputError(path.string(), fault);
    }
}

constexpr const char* builtin_list = "modules.builtin";
constexpr const char* stm_driver = "coresight-stm";

/// By their names, and with them the list of those that are built in.
std::map<std::string, fs::path> modules_in(const fs::path& tree) {
    require(fs::is_directory(tree), tree, "there is no such folder of modules");
    std::map<std::string, fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(tree)) {
        const std::string name = entry.path().filename() == builtin_list ? builtin_list : module_name(entry.path());
        if (!name.empty() && entry.is_regular_file()) {
            // As for depmod, updates/ wins over kernel/.
            found[name] = std::max(found[name], entry.path());
        }
    }
    return found;
}

/// The guest loads those of a folder in the order of their numbers.
std::string module_path(std::string_view folder, std::size_t number, const fs::path& file) {
    return fmt::format("modules/{}/{:04}-{}", folder, number, file.filename().string());
}

fs::path debian_kernel(const Release& release) {
    const fs::path debian = release.guest_folder();
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(debian / "boot", ignored)) {
        if (entry.path().filename().string().starts_with("vmlinuz")) {
            return entry.path();
        }
    }
    throw InputError(debian.string(), "the guest's software is not here; run `" + release.prepare_command() + "` once");
}

/// QEMU would run anything, in silence.
void check_kernel_header(const fs::path& kernel) {
    constexpr std::size_t image_magic_offset = 56;
    constexpr std::string_view image_magic = "ARMd";
    constexpr std::string_view gzip_magic = "\x1f\x8b";
    FileReader file(kernel);
    const Bytes bytes = file.read(std::min<std::uint64_t>(file.size(), image_magic_offset + image_magic.size()));
    const std::string header(bytes.begin(), bytes.end());
    if (!header.starts_with(gzip_magic) && !header.ends_with(image_magic)) {
        throw NoKernel(kernel.string(),
                       "this is no arm64 kernel that can boot; give arch/arm64/boot/Image or Image.gz");
    }
}

bool have_same_content(const fs::path& one, const fs::path& other) {
    return one == other ||
           (fs::file_size(one) == fs::file_size(other) && read_whole_file(one) == read_whole_file(other));
}

/// A link keeps its name, but "." has that of the folder.
fs::path own_name(const fs::path& file) {
    const fs::path last = (file.has_filename() ? file : file.parent_path()).filename();
    return last == "." || last == ".." ? fs::canonical(file).filename() : last;
}

}  // namespace

BootFiles::BootFiles(const Supplies& supplies, const std::vector<std::string>& drivers, const fs::path& init)
    : debian_(supplies.release.guest_folder()), tools_(supplies.release.tools_folder()) {
    kernel = supplies.kernel.value_or(debian_kernel(supplies.release));
    require(fs::is_regular_file(kernel), kernel, "there is no such kernel; give arch/arm64/boot/Image");
    check_kernel_header(kernel);
    root["init"] = init;
    // Without the vDSO's build ID, only the guest itself could decode a recording whole.
    perf_config_ = supplies.release.lists_build_ids_by_default() ? "" : "[record]\nbuild-id = no-mmap\n";
    root["bin/modprobe"] = init.parent_path() / "guest-modprobe";
    add_modules(supplies, drivers);
    add_program("bin/busybox", debian_ / "bin/busybox");
    add_program("usr/bin/perf", debian_ / "usr/bin/perf");
    add("", tools_ / "all");
    for (const fs::path& file : supplies.files) {
        add_users_file(file);
    }
    constexpr std::uintmax_t most_bytes = 384 * mebibyte;  // The kernel holds them twice while it unpacks them.
    const auto size_of = [](const auto& file) {
        return fs::is_directory(file.second) ? 0 : fs::file_size(file.second);
    };
    require(sum_of(root, size_of) <= most_bytes, "--file",
            "the guest has room for 384 MiB of files, perf and its libraries included");
}

void BootFiles::add_modules(const Supplies& supplies, const std::vector<std::string>& drivers) {
    std::map<std::string, fs::path> available;
    if (supplies.module_tree || have_same_content(kernel, debian_kernel(supplies.release))) {
        const fs::path tree = supplies.module_tree.value_or(debian_ / "lib/modules");
        available = modules_in(tree);
        if (const auto list = available.extract(builtin_list)) {
            root["modules/builtin"] = list.mapped();
        }
        if (!supplies.module_tree) {
            add_debians_stm_modules(supplies.release, std::ranges::count(drivers, stm_driver) != 0, available);
        }
    }
    const std::vector<std::string> early{"virtio", "virtio-ring", "virtio-mmio", "virtio-console"};
    std::vector<std::string> names = early;
    names.insert(names.end(), drivers.begin(), drivers.end());
    for (const fs::path& file : supplies.modules) {
        const std::string name = module_name(file);
        require(!name.empty() && fs::is_regular_file(file), file,
                "there is no such module; give a file that ends in .ko");
        available[name] = file;
        if (std::ranges::count(names, name) == 0) {
            names.push_back(name);
        }
    }
    has_core_module = available.contains("coresight");
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (const auto file = available.extract(names[index])) {
            root[module_path(index < early.size() ? "early" : "drivers", index, file.mapped())] = file.mapped();
        }
    }
    add_spare_modules(available);
}

void BootFiles::add_debians_stm_modules(const Release& release, bool are_wanted,
                                        std::map<std::string, fs::path>& available) {
    if (fs::is_directory(release.stm_folder())) {
        available.merge(modules_in(release.stm_folder()));
    } else {
        lacks_stm_modules = are_wanted;
    }
    // The kernel would refuse it, and the boot would fail.
    if (!available.contains("stm-core")) {
        available.erase(stm_driver);
    }
}

void BootFiles::add_spare_modules(const std::map<std::string, fs::path>& spare) {
    // A distribution's whole tree would slow every boot.
    constexpr std::uintmax_t most_bytes = 32 * mebibyte;
    const bool all_fit = sum_of(spare, [](const auto& module) { return fs::file_size(module.second); }) <= most_bytes;
    for (const auto& [name, file] : spare) {
        if (all_fit || name.starts_with("coresight") || name.starts_with("stm-")) {
            root[module_path("spare", 0, file)] = file;
        }
    }
}

void BootFiles::add(const std::string& name, const fs::path& source) {
    if (fs::is_regular_file(source)) {
        add_program(name, source);
    }
    std::error_code not_a_folder;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source, not_a_folder)) {
        if (entry.is_regular_file()) {
            add_program(name / entry.path().lexically_relative(source), entry.path());
        }
    }
}

void BootFiles::add_program(const std::string& name, const fs::path& file) {
    if (!root.emplace(name, file).second || !is_elf_file(file)) {
        return;
    }
    const ElfFile elf = read_elf(file);
    if (elf.machine != EM_AARCH64) {
        return;
    }
    for (const std::string& library : elf.libraries) {
        // The loader is asked for both as a library and by its own path, and must be one file.
        const std::string folder = library.starts_with("ld-linux") ? "lib/" : "lib/aarch64-linux-gnu/";
        for (const fs::path& place :
             {debian_ / "lib/aarch64-linux-gnu", debian_ / "usr/lib/aarch64-linux-gnu", tools_ / "lib"}) {
            if (library.find('/') == std::string::npos && fs::is_regular_file(place / library)) {
                add_program(folder + library, place / library);
            }
        }
    }
}

void BootFiles::add_users_file(const fs::path& file) {
    require(fs::is_regular_file(file) || fs::is_directory(file), file, "there is no such file or folder");
    const fs::path name = working_folder / own_name(file);
    require(!root.contains(name), file, "another --file has this name, and the guest has one folder for them");
    add_program(name, fs::is_directory(file) ? fs::canonical(file) : file);
    std::error_code not_a_folder;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(file, not_a_folder)) {
        if (entry.is_regular_file() || entry.is_directory()) {
            add_program(name / entry.path().lexically_relative(file), entry.path());
        }
    }
}

void BootFiles::write_root(const fs::path& archive, const std::string& command) const {
    constexpr std::uint32_t open_to_all = 0777;
    cpio::Writer writer(archive);
    std::set<fs::path> folders{"dev", "proc", "root", "sys", "tmp", working_folder};
    for (const auto& [name, file] : root) {
        const bool is_folder = fs::is_directory(fs::symlink_status(file));
        for (fs::path folder = is_folder ? fs::path(name) : fs::path(name).parent_path(); !folder.empty();
             folder = folder.parent_path()) {
            folders.insert(folder);
        }
    }
    for (const fs::path& folder : folders) {
        writer.add(folder, S_IFDIR | open_to_all);
    }
    for (const auto& [name, file] : root) {
        if (!fs::is_directory(file)) {
            writer.add(name, S_IFREG | open_to_all, read_whole_file(file));
        } else if (fs::is_symlink(file)) {
            // To follow it could lead round in circles.
            writer.add(name, S_IFLNK | open_to_all, bytes_of(fs::read_symlink(file).native()));
        }
    }
    if (!perf_config_.empty()) {
        writer.add("root/.perfconfig", S_IFREG | open_to_all, bytes_of(perf_config_));
    }
    writer.add("command", S_IFREG | open_to_all, bytes_of(command));
    writer.finish();
}

}  // namespace tracefab::guest
