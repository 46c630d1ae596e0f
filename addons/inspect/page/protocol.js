// The calls that the host answers, and what they take and give.
/* exported call, messageOf, NoAnswer, Refusal */

/**
 * @typedef {{type: string, path: string}} Field
 * @typedef {Field & {id: string | null}} EntityField An id of null stands for the uniques.
 * @typedef {EntityField | {count: string}} PlotSubject
 * @typedef {number} Cursor
 * @typedef {[left: number, bottom: number, right: number, top: number]} Bounds
 *
 * @typedef {object} State
 * @property {string} title
 * @property {number} frame
 * @property {number} time On the world's clock.
 * @property {boolean} paused
 * @property {boolean} readOnly
 * @property {number} entities
 * @property {number} revision Changes whenever the world may have.
 * @property {string[]} workloads
 * @property {{first: number, last: number, bytes: number, budget: number} | null} history
 * @property {boolean} canReplay
 * @property {string | null} notice
 *
 * @typedef {object} Row
 * @property {string} id
 * @property {number} index
 * @property {string | null} name
 * @property {string[]} types
 * @property {number} children
 * @property {boolean} [moreChildren] Whether there were too many to count them all.
 * @property {boolean} hidden
 *
 * @typedef {object} FieldValue
 * @property {string} path
 * @property {string} kind bool, int, real, text, entity or enum.
 * @property {string} value
 * @property {string[]} [labels]
 * @property {Row | null} [row] The entity that it refers to, if that lives.
 *
 * @typedef {object} Component
 * @property {string} type
 * @property {string} role
 * @property {boolean} editable
 * @property {FieldValue[]} fields
 * @property {number} more How many fields were left out.
 *
 * @typedef {{row: Row, fields: FieldValue[]}} LinkItem
 * @typedef {{type: string, direction: string, total: number, items: LinkItem[]}} Links
 * @typedef {{row: Row | null, ancestors: Row[], components: Component[], links: Links[]}} Entity
 *
 * @typedef {object} TypeInfo
 * @property {string} name
 * @property {string} role
 * @property {number} size
 * @property {number} count
 * @property {number} bytes
 * @property {boolean} addable
 * @property {{path: string, kind: string}[]} fields
 *
 * @typedef {object} StorageUse
 * @property {{entities: number, types: string[]}[]} archetypes The largest.
 * @property {number} archetypeCount
 * @property {{part: string, bytes: number}[]} memory
 *
 * @typedef {object} MapSample A number that is missing or not finite is null.
 * @property {number} total
 * @property {number} shown
 * @property {string[]} ids
 * @property {(number | null)[]} x
 * @property {(number | null)[]} y
 * @property {(number | null)[] | null} colour
 * @property {{value: number, name: string}[]} [labels]
 *
 * @typedef {{name: string, kind: string, outcome: string, work_ns?: number, index?: number}} Step
 * @typedef {{steps: Step[], runs: number, threads?: number, elapsed_ns?: number}} WorkloadReport
 *
 * @typedef {object} Change
 * @property {string | null} system
 * @property {string} how What kind of code made it.
 * @property {string} what changed, added, removed, spawned or despawned.
 * @property {string | null} before
 * @property {string | null} after
 *
 * @typedef {object} Explanation
 * @property {number | null} frame null if the field did not change within the history.
 * @property {Change[]} changes
 * @property {number} more How many changes were left out.
 * @property {string | null} notice
 *
 * @typedef {{action: "pause" | "resume" | "step"} | {action: "seek", frame: number}} Control
 * @typedef {(EntityField & {op: "set", value: string}) | {op: "despawn", id: string} |
 *   {op: "add" | "remove", id: string, type: string} |
 *   {op: "enable", workload: string, system: string, enabled: boolean}} Edit
 *
 * @typedef {object} Calls Each is its request and its answer.
 * @property {[{}, State]} state
 * @property {[{parent: string | null, offset: number, limit: number, find?: string},
 *   {total: number, rows: Row[], found?: number | null}]} children `found` is the offset of `find`.
 * @property {[{text: string, from: Cursor, limit: number},
 *   {rows: Row[], next: Cursor | null, scanned: number, total: number}]} search
 * @property {[{id: string | null}, Entity]} entity
 * @property {[{}, {types: TypeInfo[]}]} types
 * @property {[{}, StorageUse]} storage
 * @property {[{x: Field, y: Field, colour: Field | null, bounds?: Bounds, limit: number},
 *   MapSample]} map
 * @property {[{workload: string}, {report: WorkloadReport, disabled: string[]}]} report
 * @property {[Edit, {}]} edit
 * @property {[Control, State]} control
 * @property {[{plots: PlotSubject[], since: number},
 *   {frames: number[], values: (number | null)[][]}]} series
 * @property {[EntityField & {frame?: number, latest: boolean}, Explanation]} explain
 */

/** The host has said why it will not do this. */
class Refusal extends Error {}

/** The host has gone. */
class NoAnswer extends Error {}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Calls[Name][0]} request
 * @returns {Promise<Calls[Name][1]>}
 */
async function call(name, request) {
  let response, answer;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    answer = await response.json();
  } catch (error) {
    throw new NoAnswer("The host does not answer.");
  }
  if (response.status === 400 || response.status === 413) throw new Refusal(answer.error);
  if (!response.ok) throw new NoAnswer(answer.error);
  return answer;
}
