// A SoC-400 replicator. Its ID filters are pins.
`include "atb.vh"

module atb_replicator (
    input clk,
    input resetn,
    input [7:0] idfilter0,
    input [7:0] idfilter1,

    input in_atvalid,
    output in_atready,
    input [`BEAT] in_beat,
    output in_afvalid,
    input in_afready,
    output reg in_syncreq,

    output [1:0] out_atvalid,
    input [1:0] out_atready,
    output [`BEAT] out_beat,
    input [1:0] out_afvalid,
    output [1:0] out_afready,
    input [1:0] out_syncreq
);
    wire valid, flushed, last_to_flush;
    reg [1:0] taken;
    reg [1:0] served;  // The outputs that the flush under way will answer.

    wire [2:0] id_group = out_beat[`ATID_GROUP];
    wire [1:0] filtered = {idfilter1[id_group], idfilter0[id_group]};
    assign out_atvalid = valid ? ~taken & ~filtered : 0;
    wire pop = valid && (out_atvalid & ~out_atready) == 0;

    assign out_afready = flushed || (last_to_flush && pop) ? served : 0;
    wire [1:0] unanswered = out_afvalid & ~out_afready;
    wire start_flush = served == out_afready && unanswered != 0;

    atb_input slice (
        .clk(clk), .resetn(resetn),
        .atvalid(in_atvalid), .atready(in_atready), .beat(in_beat), .afvalid(in_afvalid), .afready(in_afready),
        .valid(valid), .front(out_beat), .pop(pop),
        .request_flush(start_flush), .flushed(flushed), .last_to_flush(last_to_flush)
    );

    always @(posedge clk) begin
        taken <= pop ? 0 : taken | (out_atvalid & out_atready);
        served <= start_flush ? unanswered : served & ~out_afready;
        in_syncreq <= out_syncreq != 0;

        if (!resetn) begin
            taken <= 0;
            served <= 0;
            in_syncreq <= 0;
        end
    end
endmodule
