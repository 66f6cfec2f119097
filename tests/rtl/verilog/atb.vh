// The payload of a 32-bit ATB as one vector.
`ifndef ATB_VH
`define ATB_VH
`define BEAT 40:0
`define ATDATA 31:0
`define ATBYTES 33:32
`define ATID 40:34
`define ATID_GROUP 40:38
`endif
