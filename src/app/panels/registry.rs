//! Generates the types that have one variant or field for each panel.
//!
//! Events and effects stay plain values that tests can compare, so these are enums and not trait
//! objects. The macro holds no logic: each method passes the call on to the right panel.

/// Takes rows of the form `TabName => module::StateType`. It uses the imports of its caller.
macro_rules! define_panels {
    ($($tab:ident => $module:ident::$state:ident,)*) => {
        /// Names a panel. It displays as the label of the panel's tab.
        #[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
        pub enum PanelId {
            $($tab,)*
        }

        impl Default for PanelId {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl PanelId {
            pub const ALL: &[Self] = &[$(Self::$tab,)*];

            /// The name of the action that opens the panel.
            pub(super) fn action_name(self) -> &'static str {
                match self {
                    $(Self::$tab => concat!("open", stringify!($tab)),)*
                }
            }

            pub(super) fn help(self) -> &'static str {
                match self {
                    $(Self::$tab => $module::$state::HELP,)*
                }
            }

            pub(super) fn bindings(self) -> Vec<Binding> {
                match self {
                    $(Self::$tab => $module::$state::bindings(),)*
                }
            }
        }

        /// The state of every panel.
        #[derive(Default)]
        pub struct Panels {
            $(pub $module: $module::$state,)*
        }

        impl Panels {
            pub(super) fn get(&self, id: PanelId) -> &dyn Panel {
                match id {
                    $(PanelId::$tab => &self.$module,)*
                }
            }

            pub(super) fn get_mut(&mut self, id: PanelId) -> &mut dyn Panel {
                match id {
                    $(PanelId::$tab => &mut self.$module,)*
                }
            }

            pub(super) fn selection(&self, id: PanelId) -> Option<PanelItem> {
                match id {
                    $(PanelId::$tab => Some(PanelItem::$tab(self.$module.selection()?.into())),)*
                }
            }

            pub(super) fn apply(&mut self, data: PanelData) -> DataChange {
                match data {
                    $(PanelData::$tab(data) => self.$module.apply(*data),)*
                }
            }

            pub(super) fn after_update(
                &mut self,
                id: PanelId,
                height: usize,
            ) -> Option<PanelQuery> {
                match id {
                    $(PanelId::$tab => self.$module.after_update(height).map(PanelQuery::$tab),)*
                }
            }
        }

        /// The loader of every panel.
        #[derive(Default)]
        pub(super) struct Loaders {
            $($module: <$module::$state as PanelDefinition>::Loader,)*
        }

        impl Loaders {
            pub fn load(&mut self, refresh: &mut Refresh) -> Vec<PanelData> {
                vec![$(PanelData::$tab(self.$module.load(refresh).into()),)*]
            }

            pub fn answer(
                &mut self,
                query: PanelQuery,
                context: &Context,
                events: &EventSender,
            ) {
                match query {
                    $(PanelQuery::$tab(query) => self.$module.answer(query, context, events),)*
                }
            }
        }

        /// What a panel's loader has read.
        pub enum PanelData {
            $($tab(Box<DataOf<$module::$state>>),)*
        }

        impl PanelData {
            pub(super) fn panel(&self) -> PanelId {
                match self {
                    $(Self::$tab(_) => PanelId::$tab,)*
                }
            }
        }

        /// What a panel asks of its loader.
        #[derive(Clone, Debug, PartialEq)]
        pub enum PanelQuery {
            $($tab(QueryOf<$module::$state>),)*
        }

        /// A row of any panel's list.
        #[derive(Clone, Debug, PartialEq)]
        pub enum PanelItem {
            $($tab(Box<<$module::$state as PanelDefinition>::Item>),)*
        }

        impl PanelItem {
            pub fn inner(&self) -> &dyn ListItem {
                match self {
                    $(Self::$tab(item) => item.as_ref(),)*
                }
            }
        }

        /// An action of any panel.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum PanelAction {
            $($tab(<$module::$state as PanelDefinition>::Action),)*
        }

        impl PanelAction {
            pub(super) fn inner(&self) -> &dyn ActionHandler {
                match self {
                    $(Self::$tab(action) => action,)*
                }
            }
        }

        /// A command of any panel.
        #[derive(Clone, Debug, PartialEq)]
        pub enum PanelCommand {
            $($tab(<$module::$state as PanelDefinition>::Command),)*
        }

        impl PanelCommand {
            pub(super) fn inner(&self) -> &dyn HomeCommand {
                match self {
                    $(Self::$tab(command) => command,)*
                }
            }
        }

        $(
            impl From<<$module::$state as PanelDefinition>::Action> for KeyAction {
                fn from(action: <$module::$state as PanelDefinition>::Action) -> Self {
                    Self::Panel(PanelAction::$tab(action))
                }
            }

            impl From<<$module::$state as PanelDefinition>::Command> for SideEffect {
                fn from(command: <$module::$state as PanelDefinition>::Command) -> Self {
                    let command = PanelCommand::$tab(command);
                    Self::Run(ConsoleCommand::Panel(command))
                }
            }
        )*
    };
}

pub(super) use define_panels;
