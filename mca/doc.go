// Package mca is the Modular Component Architecture: frameworks, the
// components that implement them, and the parameters that choose and tune them.
//
// A [Framework] is a package-level variable, and a component adds its
// constructor to it in an init function. That catalogue is all that is global.
// Values and component instances belong to a [Registry], of which a process may
// have many.
//
// In each registry a component goes through these steps:
//
//  1. Register. When its framework is first used, the constructor runs and
//     declares the component's parameters. It touches no device.
//  2. Query. [Framework.Query] asks each component that the user's selection
//     allows for a priority, or for the reason why it cannot run.
//  3. Select and open. [SelectOne] opens the best offer that works, and
//     [SelectMany] opens all. What "open" means is up to the framework.
//  4. Finalize. The modules are closed, last first, also when opening fails.
//
// A [Group] declares parameters that belong to no component.
package mca
