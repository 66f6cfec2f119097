// An ETR and the memory that it writes.
`include "atb.vh"

module dma (
    input clk,
    input resetn,
    input [31:0] word_size,
    input [31:0] capacity,
    input [5:0] most_outstanding,
    input [15:0] write_latency,
    input [15:0] read_latency,
    input [4:0] stalls,

    // Registers, which are written on an edge of pclk and take no time.
    input pclk,
    input [11:0] paddr,
    input [31:0] pwdata,
    output reg [31:0] prdata,

    input atvalid,
    output atready,
    input [`BEAT] atbeat,
    output afvalid,
    input afready,
    output syncreq,

    // The AXI port, for the test bench to watch. The transfers are a bit for each channel, from AW up.
    output [4:0] transfers,
    output [39:0] awaddr,
    output [31:0] awbytes,
    output [255:0] wdata,
    output wlast,
    output [39:0] araddr,

    // The memory's contents.
    output takes_beat,
    output [255:0] beat,
    output beat_is_last,
    output [39:0] burst_address,
    output [39:0] read_address,
    input [31:0] read_word
);
    localparam [11:0] RSZ = 12'h004, STS = 12'h00C, RWP = 12'h018, CTL = 12'h020, RWPHI = 12'h03C, AXICTL = 12'h110;
    localparam [11:0] DBALO = 12'h118, DBAHI = 12'h11C, FFSR = 12'h300, FFCR = 12'h304, PSCR = 12'h308;

    reg enable, scatter_gather, stop_on_flush, flush_asked;
    reg [39:0] base;
    reg [31:0] size;
    reg [4:0] longest_burst, sync_period;
    wire flush_taken, ready, full, flush_in_progress;
    wire [39:0] rwp;

    always @(posedge pclk) begin
        case (paddr)
            RSZ: size <= pwdata << 2;
            CTL: enable <= pwdata[0];
            AXICTL: {longest_burst, scatter_gather} <= {{1'b0, pwdata[11:8]} + 5'd1, pwdata[7]};
            DBALO: base[31:0] <= pwdata;
            DBAHI: base[39:32] <= pwdata[7:0];
            FFCR: begin
                stop_on_flush <= pwdata[12];
                if (pwdata[6] && !flush_in_progress) flush_asked <= !flush_taken;
            end
            PSCR: sync_period <= pwdata[4:0];
            default: ;
        endcase
        if (!resetn) {enable, scatter_gather, stop_on_flush, flush_asked, sync_period} <= 0;
    end

    always @* begin
        case (paddr)
            STS: prdata = {29'b0, ready, 1'b0, full};
            RWP: prdata = rwp[31:0];
            RWPHI: prdata = {24'b0, rwp[39:32]};
            FFSR: prdata = {31'b0, flush_in_progress};
            default: prdata = 0;
        endcase
    end

    wire awvalid, awready, wvalid, wready, bvalid, arvalid, arready, rvalid;
    assign transfers = {rvalid, arvalid && arready, bvalid, wvalid && wready, awvalid && awready};

    // The ETR takes every answer on the edge after it was sent, so it is always ready.
    reg response_arrives, entry_arrives;
    reg [31:0] entry;
    always @(posedge clk) {response_arrives, entry_arrives, entry} <= resetn ? {bvalid, rvalid, read_word} : 0;

    etr trace_router (
        .clk(clk), .resetn(resetn), .word_size(word_size), .capacity(capacity), .most_outstanding(most_outstanding),
        .enable(enable), .base(base), .size(size), .longest_burst(longest_burst), .scatter_gather(scatter_gather),
        .sync_period(sync_period), .stop_on_flush(stop_on_flush), .flush_asked(flush_asked),
        .flush_taken(flush_taken), .ready(ready), .full(full), .flush_in_progress(flush_in_progress), .rwp(rwp),
        .atvalid(atvalid), .atready(atready), .atbeat(atbeat), .afvalid(afvalid), .afready(afready), .syncreq(syncreq),
        .awvalid(awvalid), .awready(awready), .awaddr(awaddr), .awbytes(awbytes),
        .wvalid(wvalid), .wready(wready), .wdata(wdata), .wlast(wlast), .response_arrives(response_arrives),
        .arvalid(arvalid), .arready(arready), .araddr(araddr), .entry_arrives(entry_arrives), .entry(entry)
    );

    axi_memory memory (
        .clk(clk), .resetn(resetn), .write_latency(write_latency), .read_latency(read_latency), .stalls(stalls),
        .awvalid(awvalid), .awready(awready), .awaddr(awaddr),
        .wvalid(wvalid), .wready(wready), .wdata(wdata), .wlast(wlast), .bvalid(bvalid), .bready(1'b1),
        .arvalid(arvalid), .arready(arready), .araddr(araddr), .rvalid(rvalid), .rready(1'b1),
        .takes_beat(takes_beat), .beat(beat), .beat_is_last(beat_is_last), .burst_address(burst_address),
        .read_address(read_address)
    );
endmodule
