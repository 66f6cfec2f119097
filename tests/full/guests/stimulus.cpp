// Maps 16 channels of /dev/stm0, and stores the numbers from 0 to the second of them: guaranteed, and of 32 bits.
// usage: stimulus COUNT
#include <fcntl.h>
#include <linux/stm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

int main(int /*argc*/, char** argv) {
    constexpr unsigned channels = 16;
    constexpr unsigned channel_size = 256;
    constexpr unsigned plain_data = 0x18;
    alignas(stp_policy_id) char request[sizeof(stp_policy_id) + sizeof "default"]{};
    const stp_policy_id policy{.size = sizeof request, .width = channels};
    std::memcpy(request, &policy, sizeof policy);
    std::strcpy(request + sizeof policy, "default");
    const int device = open("/dev/stm0", O_RDWR);
    void* const ports = ioctl(device, STP_POLICY_ID_SET, request) == 0
                            ? mmap(nullptr, channels * channel_size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0)
                            : MAP_FAILED;
    if (ports == MAP_FAILED) {
        std::perror("/dev/stm0");
        return 1;
    }
    auto* const port = reinterpret_cast<volatile std::uint32_t*>(static_cast<char*>(ports) + channel_size + plain_data);
    const std::uint32_t count = std::atoi(argv[1]);
    for (std::uint32_t number = 0; number != count; ++number) {
        *port = number;
    }
    return 0;
}
