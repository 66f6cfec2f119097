// A port of memory, which holds any number of bursts and answers in order. The test bench keeps the contents.
module axi_memory (
    input clk,
    input resetn,
    input [15:0] write_latency,
    input [15:0] read_latency,
    input [4:0] stalls, // A bit for each channel, from AW up, that is not served on this edge.

    input awvalid,
    output awready,
    input [39:0] awaddr,
    input wvalid,
    output wready,
    input [255:0] wdata,
    input wlast,
    output bvalid,
    input bready,
    input arvalid,
    output arready,
    input [39:0] araddr,
    output rvalid,
    input rready,

    output takes_beat,
    output [255:0] beat,
    output beat_is_last,
    output [39:0] burst_address,
    output [39:0] read_address // Of the word that goes with rvalid.
);
    localparam AW = 0, W = 1, B = 2, AR = 3, R = 4;

    reg [31:0] cycle;
    reg is_open;
    reg [39:0] open_address;
    reg [31:0] write_due[0:63];
    reg [31:0] read_due[0:63];
    reg [39:0] read_addresses[0:63];
    reg [5:0] writes, writes_answered, reads, reads_answered;

    wire has_address, has_beat, has_read;
    wire [39:0] new_address, new_read;
    wire takes_address = has_address && !is_open && !stalls[AW];
    wire takes_read = has_read && !stalls[AR];
    assign takes_beat = has_beat && (is_open || takes_address) && !stalls[W];
    assign burst_address = is_open ? open_address : new_address;
    wire ends_write = takes_beat && beat_is_last;

    axi_slice #(40) aw (clk, resetn, awvalid, awready, awaddr, has_address, new_address, takes_address);
    axi_slice #(257) w (clk, resetn, wvalid, wready, {wlast, wdata}, has_beat, {beat_is_last, beat}, takes_beat);
    axi_slice #(40) ar (clk, resetn, arvalid, arready, araddr, has_read, new_read, takes_read);

    // With no latency, the answer leaves on the edge that takes the burst.
    assign bvalid = !stalls[B] &&
        (writes != writes_answered ? write_due[writes_answered] <= cycle : ends_write && write_latency == 0);
    assign rvalid = !stalls[R] &&
        (reads != reads_answered ? read_due[reads_answered] <= cycle : takes_read && read_latency == 0);
    assign read_address = reads != reads_answered ? read_addresses[reads_answered] : new_read;

    always @(posedge clk) begin
        cycle <= cycle + 1;
        is_open <= (is_open || takes_address) && !ends_write;
        open_address <= burst_address;
        if (ends_write) begin
            write_due[writes] <= cycle + {16'b0, write_latency};
            writes <= writes + 1;
        end
        if (takes_read) begin
            read_due[reads] <= cycle + {16'b0, read_latency};
            read_addresses[reads] <= new_read;
            reads <= reads + 1;
        end
        if (bvalid && bready) writes_answered <= writes_answered + 1;
        if (rvalid && rready) reads_answered <= reads_answered + 1;
        if (!resetn) {cycle, is_open, writes, writes_answered, reads, reads_answered} <= 0;
    end
endmodule
