//! Small kernels, assembled here and run from their encoded bytes.

mod arithmetic;
mod control_flow;
mod faults;
mod fuzz;
mod graphics;
mod harness;
mod lsc;
mod mesa;
mod messages;
mod sampler;
mod steady;
mod timing;
mod timing_xe;
