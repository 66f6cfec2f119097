// The funnel with a pin for each ATB signal, as a user's own block would have.
module pin_funnel (
    input clk,
    input resetn,
    input [3:0] enables,
    input [3:0] hold_time,
    input [11:0] priorities,

    input in0_atvalid,
    output in0_atready,
    input [31:0] in0_atdata,
    input [1:0] in0_atbytes,
    input [6:0] in0_atid,
    output in0_afvalid,
    input in0_afready,
    output in0_syncreq,

    input in1_atvalid,
    output in1_atready,
    input [31:0] in1_atdata,
    input [1:0] in1_atbytes,
    input [6:0] in1_atid,
    output in1_afvalid,
    input in1_afready,
    output in1_syncreq,

    input in2_atvalid,
    output in2_atready,
    input [31:0] in2_atdata,
    input [1:0] in2_atbytes,
    input [6:0] in2_atid,
    output in2_afvalid,
    input in2_afready,
    output in2_syncreq,

    input in3_atvalid,
    output in3_atready,
    input [31:0] in3_atdata,
    input [1:0] in3_atbytes,
    input [6:0] in3_atid,
    output in3_afvalid,
    input in3_afready,
    output in3_syncreq,

    output out_atvalid,
    input out_atready,
    output [31:0] out_atdata,
    output [1:0] out_atbytes,
    output [6:0] out_atid,
    input out_afvalid,
    output out_afready,
    input out_syncreq
);
    atb_funnel funnel (
        .clk(clk), .resetn(resetn), .enables(enables), .hold_time(hold_time), .priorities(priorities),
        .in_atvalid({in3_atvalid, in2_atvalid, in1_atvalid, in0_atvalid}),
        .in_atready({in3_atready, in2_atready, in1_atready, in0_atready}),
        .in_afvalid({in3_afvalid, in2_afvalid, in1_afvalid, in0_afvalid}),
        .in_afready({in3_afready, in2_afready, in1_afready, in0_afready}),
        .in_syncreq({in3_syncreq, in2_syncreq, in1_syncreq, in0_syncreq}),
        .in0_beat({in0_atid, in0_atbytes, in0_atdata}),
        .in1_beat({in1_atid, in1_atbytes, in1_atdata}),
        .in2_beat({in2_atid, in2_atbytes, in2_atdata}),
        .in3_beat({in3_atid, in3_atbytes, in3_atdata}),
        .out_beat({out_atid, out_atbytes, out_atdata}),
        .out_atvalid(out_atvalid), .out_atready(out_atready),
        .out_afvalid(out_afvalid), .out_afready(out_afready), .out_syncreq(out_syncreq)
    );
endmodule
