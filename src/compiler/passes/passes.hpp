// The passes, in the order in which `compile` runs them. Each is one file.
#pragma once

#include "compiler/ir/program.hpp"

namespace spry::compiler {

/// Sends each value that is used outside its sequence through a variable, which makes the program valid.
void close_scopes(ir::Program& program);

/// Cuts the accesses to a private object where they overlap as different types, so that it can be promoted.
void split_accesses(ir::Program& program);

/// Turns private objects that are only accessed at constant offsets into values. Gives whether it found any.
bool promote_variables(ir::Program& program);

/// Replaces the look-ups of addresses that can be traced to their objects. It leaves much for `simplify` to tidy.
void trace_pointers(ir::Program& program);

/// Marks the buffers that the program never writes, so that loads from them can move.
void find_read_only_objects(ir::Program& program);

/// Builds the program again, which folds it, and unrolls innermost loops of few rounds. Gives whether it unrolled any.
bool simplify(ir::Program& program);

/// Removes the values, parameters and results that no effect depends on.
void remove_dead_code(ir::Program& program);

/// Lets a lane that has won a spin lock run on to its release while the others of its gang still spin.
void enclose_critical_sections(ir::Program& program);

/// Turns the counters and pointers that each lane steps for itself into their first values plus one shared count.
void share_counters(ir::Program& program);

/// Flags the accesses that may reach memory outside their objects, and those that fail the launch if there is none.
void mark_flat_accesses(ir::Program& program);

/// Replaces the remaining look-ups by a search at run time.
void look_up_pointers(ir::Program& program);

/// Turns barriers into polling loops, if a gang may wait for a write that regions would put off until it has finished.
void poll_at_barriers(ir::Program& program);

/// Gives each lane its own part of the remaining private objects, and stores booleans as integers.
void lay_out_memory(ir::Program& program);

/// Gives the uniform part of a guard's condition a guard of its own.
void split_guards(ir::Program& program);

/// Flags the loads and jumps that each gang must make in its own turn, since it may hold a lock there.
void mark_acquires(ir::Program& program);

/// Puts all work of single invocations into `gangs` constructs, and leaves barriers as the gaps between them.
void form_regions(ir::Program& program);

/// Brings values from one `gangs` construct to another, through slots or by computing them again.
void carry_across_regions(ir::Program& program);

/// Stops a `gangs` construct early where a guard such as `local index < n` empties all later gangs.
void trim_regions(ir::Program& program);

/// Flags the loops whose exit depends on memory that another gang of the workgroup could change.
void find_polling_loops(ir::Program& program);

}  // namespace spry::compiler
