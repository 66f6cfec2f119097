// Small edits to Linux's drivers, each of which the verdict must notice and place.
#include <fmt/core.h>

#include "end_to_end/guest.hpp"
#include "full/guest_programs.hpp"

namespace tracefab::test {
namespace {

struct Fault {
    std::string name;
    std::string edit;  ///< For sed.
    std::string command;
    std::vector<std::string> lines;  ///< Patterns, each for a line of the summary.
};

/// A thousand calls are about 2 KiB of trace.
std::string record(const std::string& options, const std::string& thousands) {
    return "taskset 2 perf record -q -N --per-thread " + options + " ./bursts " + thousands;
}

std::string dump(const std::string& sink, const std::string& thousands) {
    return fmt::format(R"(cd /sys/bus/coresight/devices; echo 0x8000 >tmc_etr0/buffer_size; echo 0x48000000 >etm1/mode
        echo 1 >{0}/enable_sink; echo 1 >etm1/enable_source; taskset 2 /work/bursts {1}
        echo 0 >etm1/enable_source; cat /dev/{0} >/work/trace.bin)",
                       sink, thousands);
}

void plant_each(const std::string& file, const std::string& module, const std::vector<Fault>& faults,
                const std::string& platform = "juno") {
    const Workspace work;
    REQUIRE(work.tracefab("linux --prepare --headers").status == 0);
    const std::string cache = "cache=" + quoted_word(prepared_dir()) + "; ";
    work.shell(cache + R"(cp -r "$cache/headers/coresight" .)");
    const std::string options = fmt::format("linux --platform {} --verify --module coresight/{} {}", platform, module,
                                            build_guest_programs(work));
    for (const Fault& fault : faults) {
        const CommandResult build =
            work.shell(cache + fmt::format(R"(stock="$cache/headers/coresight/{0}"; sed {1} "$stock" >coresight/{0} &&
            ! cmp -s "$stock" coresight/{0} && make -C "$cache/headers/build" M="$PWD/coresight" \
                CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES= {2})",
                                           file, quoted_word(fault.edit), module));
        INFO(fault.name << "\n" << build.err);
        REQUIRE(build.status == 0);
        const std::string summary = work.tracefab(options + " -- " + quoted_word(fault.command)).err;
        for (const std::string& line : fault.lines) {
            CHECK_THAT(summary, Catch::Matches("[^]*\n" + line + ".*\n[^]*"));
        }
        CHECK_THAT(summary, !Catch::Contains("Lost       nothing"));
    }
}

const std::string etr = "-e cs_etm/@tmc_etr0/u";
const std::string etf = "-e cs_etm/@tmc_etf0/u";
const std::string in_harvest = R"( into the harvest of tmc_et[fr]0 by CPU \d at \d\.\d{6} s)";

TEST_CASE("faults planted in the harvest of an ETR are noticed and placed") {
    plant_each(
        "coresight-tmc-etr.c", "coresight-tmc.ko",
        {
            {"a barrier misplaced",
             "s/barrier_packet(etr_buf, offset)/barrier_packet(etr_buf, offset + 4096)/",
             record(etr + " -m,16K", "20"),
             {"Flaw +perf.data has no barrier where.* 0 bytes" + in_harvest,
              "Flaw +perf.data has a barrier amid its trace.* 4,096 bytes" + in_harvest}},
            {"a barrier where nothing was lost",
             "s/lost = etr_buf->full;/lost = true;/",
             record(etr, "20"),
             {"Flaw +perf.data has a barrier over trace, though nothing was lost", "Gap .* from _start to main"}},
            {"no flush before the harvest",
             "/^tmc_update_etr_buffer/,/^}/s/tmc_flush_and_stop(drvdata);//",
             record(etr, "20"),
             {"Misuse +tmc_etr0.RWP .*before any flush had completed", "Gap .* from main to .*left in a buffer"}},
            {"a size halved",
             "s/size = etr_buf->len;/size = etr_buf->len \\/ 32 * 16;/",
             record(etr, "20"),
             {R"(Flaw +perf.data lacks the last 21,\d+ bytes of 43,\d+, from what tmc_etr0 wrote at 0x)",
              "Gap .* from main to .*in no file"}},
            {"every size given as zero",
             "s/size = etr_buf->len;/size = 0;/",
             record(etr, "20"),
             {R"(Flaw +perf.data has no AUX record for the 43,\d+ bytes of the harvest of tmc_etr0 by CPU 1)"}},
            {"a page skipped in the copy",
             "s/src_offset += bytes;/src_offset += bytes + (pg_idx == 2 ? 4096 : 0);/",
             record(etr, "20"),
             {"Flaw +perf.data lacks .*4,096 bytes of .*" + in_harvest, "Gap .* from main to main"}},
            {"a copy from half a frame on",
             "s/src_buf, bytes);/src_buf + (pg_idx == 1 ? 8 : 0), bytes - (pg_idx == 1 ? 8 : 0));/",
             record(etr, "20"),
             {"Flaw +perf.data has 4,080 bytes of frames 8 bytes off their boundaries.* 4,104 bytes" + in_harvest}},
            {"a wrap that is not flagged",
             "s/if (!etr_perf->snapshot && lost)/if (0)/",
             record(etr + " -m,16K", "20"),
             {"Flaw +perf.data lacks the first .*not flagged TRUNCATED"}},
            {"a head that stands still in snapshot mode",
             "s/handle->head += size;/;/",
             record(etr + " -Se", "20"),
             {"Flaw +perf.data: byte .*a harvest begins before its ring does"}},
        });
}

TEST_CASE("faults planted in the buffers of an ETR are noticed and placed") {
    plant_each("coresight-tmc-etr.c", "coresight-tmc.ko",
               {
                   {"a table entry off by one",
                    "0,/paddr = data_daddrs\\[dpidx\\]/s//paddr = data_daddrs[dpidx + 1]/",
                    record(etr + " -m,1M", "2000"),  // It does harm only once a capture reaches the last page.
                    {"Misuse +tmc_etr0.DBALO .*the table names the page at 0x.* twice", "Flaw +perf.data"}},
                   {"DMA to a foreign page",
                    "0,/paddr = data_daddrs\\[dpidx\\]/s//paddr = (dpidx == 2 ? page_to_phys(alloc_page(GFP_KERNEL)) : "
                    "data_daddrs[dpidx])/",
                    record(etr, "20"),
                    {"Flaw +perf.data has 4,096 bytes of 0x00 that no tracer made, in place of what tmc_etr0 wrote at "
                     "0x.* 8,192 bytes" +
                     in_harvest}},
                   {"a wrong offset after a wrap",
                    "s/etr_buf->offset = rrp - etr_buf->hwaddr;/etr_buf->offset = 0;/",
                    dump("tmc_etr0", "20"),
                    {"Flaw +trace.bin has .* out of order, from what tmc_etr0 wrote at 0x.*" + in_harvest}},
               });
}

TEST_CASE("faults planted in the driver of an ETF are noticed and placed") {
    plant_each("coresight-tmc-etf.c", "coresight-tmc.ko",
               {
                   {"the last frames left in the RAM",
                    "s/to_read = CIRC_CNT(write_ptr, read_ptr, drvdata->size);/& to_read -= 64;/",
                    record(etf, "20"),
                    {"Flaw +perf.data lacks 64 bytes that the driver never read out"}},
                   {"one page of the ring written twice",
                    "s/cur++;/cur += i != 8188;/",
                    record(etf, "20"),
                    // A loop's trace repeats, so the two pages may begin alike. The flaw is where they first differ.
                    {R"(Flaw +perf.data lacks 4,096 bytes of .* 4,\d{3} bytes)" + in_harvest,
                     "Flaw +perf.data has 4,096 bytes of 0x00 that no tracer made"}},
                   {"a full RAM taken for an empty one",
                    "s/if (status & TMC_STS_FULL) {/if (0) {/",
                    record(etf, "3 40 3"),
                    {"Flaw +perf.data has no AUX record for the 65,536 bytes of the harvest of tmc_etf0 by CPU 1"}},
                   {"a dump without its barrier",
                    "s/coresight_insert_barrier_packet(drvdata->buf);/;/",
                    dump("tmc_etf0", "40"),
                    {"Flaw +trace.bin has no barrier where"}},
               });
}

TEST_CASE("faults planted in the driver of a TRBE are noticed and placed") {
    const std::string wraps = record("-e cs_etm//u -m,128K", "40");
    const std::string in_its_harvest = " into the harvest of trbe1 by CPU 1";
    plant_each("coresight-trbe.c", "coresight-trbe.ko",
               {
                   {"a size short by a few bytes",
                    "s/size = end_off - start_off;/size = end_off - start_off - (wrap ? 0 : 40);/",
                    wraps,
                    {R"(Flaw +perf.data lacks the last \d+ bytes of .*)" + in_its_harvest}},
                   {"a size that takes in the spare page",
                    "s/size = end_off - start_off;/size = end_off - start_off + (wrap ? 4096 : 0);/",
                    wraps,
                    {R"(Flaw +perf.data has 4,\d+ bytes of 0x00 that no tracer made)"}},
                   {"a wrap that is not flagged",
                    "/perf_aux_output_flag(handle, PERF_AUX_FLAG_COLLISION)/d",
                    wraps,
                    {"Flaw +perf.data is not flagged COLLISION"}},
                   {"bare trace that is not called so",
                    "/PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW/d",
                    wraps,
                    {"Flaw +perf.data .*does not say that it has no frames"}},
                   {"no drain before the disable",
                    "s/^\\ttrbe_drain_buffer();//",
                    wraps,
                    {"Misuse +trbe1.TRBLIMITR_EL1 .*before all of its trace was in memory"}},
                   {"no room left for the overwrite",
                    "/buf->trbe_write += TRBE_WORKAROUND_OVERWRITE/d",
                    wraps,
                    {"Flaw +perf.data lacks the first 256 bytes of .*" + in_its_harvest}},
                   {"the overwrite left in the trace",
                    "/__trbe_pad_buf(buf, start_off, overwrite_skip)/s/.*/;/",
                    wraps,
                    {"Flaw +perf.data has .* bytes .*(no tracer made|from outside the harvest)"}},
               },
               "n2");
}

TEST_CASE("faults planted in the driver of an ETM are noticed and placed") {
    plant_each("coresight-etm4x-core.c", "coresight-etm4x.ko",
               {
                   {"another trace ID than perf is told",
                    "s/drvdata->trcid, TRCTRACEIDR/drvdata->trcid + 1, TRCTRACEIDR/",
                    record(etr, "20"),
                    {"Flaw +perf.data gives CPU 1 the trace ID 0x12, but its ETM had 0x13"}},
                   {"a return stack that perf does not know of",
                    "s/(attr->config & BIT(ETM_OPT_RETSTK)) && //",
                    record(etr, "20"),
                    {"Flaw +perf.data gives CPU 1 the TRCCONFIGR options 0x0, but its ETM had 0x1000"}},
                   {"the kernel not excluded",
                    "s/if (attr->exclude_kernel)/if (0)/",
                    record(etr, "20"),
                    {"Flaw +perf.data has trace of the kernel, which its event excludes"}},
               });
}

TEST_CASE("a fault planted in the driver of a funnel is noticed and placed") {
    plant_each("coresight-funnel.c", "coresight-funnel.ko",
               {{"the wrong input opened",
                 "s/functl |= (1 << port);/functl |= (2 << port);/",
                 record(etr, "20"),
                 {R"(Lost +[\d,]+ bytes: reached a funnel input .*, at funnel\d)"}}});
}

TEST_CASE("faults planted in the glue to perf are noticed and placed") {
    plant_each("coresight-etm-perf.c", "coresight.ko",
               {
                   {"a record that is too short",
                    "s/perf_aux_output_end(handle, size)/perf_aux_output_end(handle, size - 48)/",
                    record(etr, "20"),
                    {"Flaw +perf.data lacks the last 48 bytes of"}},
                   {"no harvest on every other stop",
                    "s/if (handle->event && (mode & PERF_EF_UPDATE)) {/static int n; if (n++ % 2 == 0) "
                    "perf_aux_output_end(handle, 0); else &/",
                    record(etr, "5 6"),
                    {"Misuse +tmc_etr0.CTL .*nobody had read RWP", "Gap .* from _start to main: left in a buffer"}},
                   {"no start on every other switch",
                    "s/if (WARN_ON(ctxt->event_data))/static int n; if (n++ % 2)/",
                    record(etr, "5 6 7"),
                    {R"(Untraced +about 24,0\d\d instructions of user code .* on CPU 1 until)"}},
               });
}

}  // namespace
}  // namespace tracefab::test
