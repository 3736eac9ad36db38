// The data as document.go writes it. A number that names a row is its place in that table.

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string} [leftOut]
 * @property {Phase[]} phases
 * @property {GraphNode[]} nodes
 * @property {Property[]} properties
 * @property {Frame[]} frames
 * @property {Block[]} blocks
 * @property {Line[]} lines
 * @property {Fact[]} facts
 */

/**
 * @typedef {object} Phase
 * @property {number} index
 * @property {string} title
 * @property {string} group
 * @property {boolean} isTree
 * @property {number} series
 * @property {string[]} faults
 * @property {number[]} nodes
 * @property {number[]} blocks
 * @property {number[]} facts
 * @property {Delta} [delta]
 */

/**
 * @typedef {object} GraphNode
 * @property {number} id
 * @property {string} class
 * @property {string} label
 * @property {string} source
 * @property {number[]} properties
 * @property {Edge[]} inputs
 * @property {Edge[]} successors
 * @property {number} frame
 */

/**
 * @typedef {object} Block
 * @property {string} name
 * @property {string} heading
 * @property {number} indent
 * @property {string} loop
 * @property {string} outer
 * @property {number} [frequency]
 * @property {{to: string, probability?: number}[]} exits
 * @property {number[]} lines
 */

/**
 * @typedef {object} Delta
 * @property {number} before
 * @property {number[]} added
 * @property {number[]} removed
 * @property {{node: number, key: string, old: string, new: string}[]} changed
 * @property {{old: number, new: number}[]} replacements
 * @property {{node: number, outcome: string, type: string}[]} ends
 */

/** @typedef {{slot: string, to: number}} Edge */
/** @typedef {{key: string, value: string}} Property */
/** @typedef {{text: string, guests: string[], caller: number}} Frame */
/** @typedef {{node: number, depth: number, code: string, more: string[], comment: string, source: string}} Line */
/** @typedef {{kind: string, node: number, what: string, source: string, frequency: string, details: Property[]}} Fact */

export {};
